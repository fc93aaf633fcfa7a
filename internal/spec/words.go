package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const shellAdvice = "commands run without a shell; to use one, write sh -c '...'"

var (
	assignment    = regexp.MustCompile(`^\s*([A-Za-z_]\w*)=`)
	shellOperator = regexp.MustCompile("^([|&;<>]{1,2}|`|\\$\\()")
	plainWord     = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)
)

// Words splits a command as a POSIX shell would, but expands nothing: $HOME, * and ~ stay as typed.
// It refuses what only a shell could carry out, such as a pipe or a second command.
func Words(command string) ([]string, error) {
	if err := checkArgument(command); err != nil {
		return nil, err
	}
	if match := assignment.FindStringSubmatch(command); match != nil {
		return nil, fmt.Errorf("%.80s=... sets a variable, but commands run without a shell; put it under env", match[1])
	}

	var words []string
	for rest, ended := command, false; rest != ""; {
		switch {
		case rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\r':
			rest = rest[1:]
		case strings.HasPrefix(rest, "\\\n"):
			rest = rest[2:]
		case rest[0] == '\n' || rest[0] == '#':
			_, rest, _ = strings.Cut(rest, "\n")
			ended = len(words) > 0
		case ended:
			return nil, errors.New("a second line would be a second command: end the first with \\ to join them; " + shellAdvice)
		default:
			word, after, err := cutWord(rest)
			if err != nil {
				return nil, err
			}
			words, rest = append(words, word), after
		}
	}
	if len(words) == 0 || words[0] == "" {
		return nil, errors.New("the command names no program")
	}
	return words, nil
}

// cutWord reads the word that text starts with, and removes its quotes.
func cutWord(text string) (word, rest string, err error) {
	var out strings.Builder
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(text) && escapes(quote, text[i+1]):
			if i++; text[i] != '\n' {
				out.WriteByte(text[i])
			}
		case quote != 0:
			out.WriteByte(c)
		case c == '\'' || c == '"':
			quote = c
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			return out.String(), text[i:], nil
		case strings.IndexByte("|&;<>`$", c) >= 0 && shellOperator.MatchString(text[i:]):
			return "", "", fmt.Errorf("unquoted %s: %s", shellOperator.FindString(text[i:]), shellAdvice)
		default:
			out.WriteByte(c)
		}
	}
	if quote != 0 {
		return "", "", fmt.Errorf("a %c quote is never closed", quote)
	}
	return out.String(), "", nil
}

// escapes reports whether a backslash acts on the next byte, inside a quote or outside any (0).
func escapes(quote, next byte) bool {
	return quote == 0 || quote == '"' && strings.IndexByte("$`\"\\\n", next) >= 0
}

// Quote joins words into a command that a shell, and Words, split into the same words again.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if plainWord.MatchString(word) && (i > 0 || !assignment.MatchString(word)) {
			quoted[i] = word
		} else {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

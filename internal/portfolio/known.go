package portfolio

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec/pattern"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// readKnown gives the instances their values from a table of names and values.
func (p *Portfolio) readKnown(file input) error {
	table, err := readKnownTable(file.source, p.Study.GetSpec().GetInstances())
	if err != nil {
		return file.origin.errorf("%s: %v", file.name, err)
	}
	switch count := len(table.unmatched); {
	case count > 0:
		p.Hints = append(p.Hints, p.place(file.origin.errorf("%s has names that match no instance, or several (%d in all): %.300s",
			file.name, count, strings.Join(table.unmatched, ", "))).Error())
	case !table.begun:
		return file.origin.errorf("%s has no row with an instance's name and its value", file.name)
	}
	return nil
}

func readKnownTable(path string, instances []*jackpotv1.Instance) (*knownTable, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(text) {
		text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // Every byte has a character there.
	}
	table := newKnownTable(instances, text)
	return table, table.read()
}

// HoldsKnown reports whether a file is a table of just the instances' known values.
func HoldsKnown(path string, instances []*jackpotv1.Instance) bool {
	again := make([]*jackpotv1.Instance, len(instances))
	for i, instance := range instances {
		again[i] = proto.CloneOf(instance)
		again[i].Known = nil
	}
	_, err := readKnownTable(path, again)
	return err == nil && slices.EqualFunc(instances, again, func(a, b *jackpotv1.Instance) bool { return proto.Equal(a, b) })
}

// knownTable reads a CSV file as spreadsheets save it.
type knownTable struct {
	rows *csv.Reader
	// bySpelling maps each way to name an instance to it, or to nil where it names several.
	bySpelling map[string]*jackpotv1.Instance
	// distance says how loosely the row that gave an instance its value named it.
	distance map[*jackpotv1.Instance]int

	nameColumn, valueColumn int
	// columns is the header's width, or zero.
	columns int
	// named is set once a header has named the value's column, and begun once a row has named an instance.
	named, begun bool
	unmatched    []string

	// assumed is a cell such as 1,234, whose mark was read as the separator suggests. contradicted is set
	// once another cell has shown the other decimal mark.
	assumed      string
	contradicted bool
	// In a table without a header, these are set by a row of two cells, and by one such as a,1,234.
	hasPair, hasSplit bool
}

func newKnownTable(instances []*jackpotv1.Instance, text []byte) *knownTable {
	t := &knownTable{bySpelling: map[string]*jackpotv1.Instance{}, distance: map[*jackpotv1.Instance]int{}, valueColumn: 1}
	if !bytes.ContainsRune(text, '\n') {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	t.rows = csv.NewReader(bytes.NewReader(text))
	t.rows.FieldsPerRecord, t.rows.LazyQuotes, t.rows.Comma = -1, true, separatorOf(text)
	t.rows.TrimLeadingSpace = t.rows.Comma != '\t'
	for _, instance := range instances {
		for _, name := range withFewerFolders(norm.NFC.String(instance.GetFile().GetPath())) {
			for ; ; name = strings.TrimSuffix(name, path.Ext(name)) {
				t.addSpelling(name, instance)
				t.addSpelling(anyCase(name), instance)
				if path.Ext(name) == "" {
					break
				}
			}
		}
	}
	for _, instance := range instances { // Its own name is never in doubt.
		t.bySpelling[norm.NFC.String(instance.GetName())] = instance
	}
	return t
}

// separatorOf prefers the others to a comma, which may also stand in numbers.
func separatorOf(text []byte) rune {
	lines := map[rune]int{}
	for line := range bytes.Lines(text) {
		for _, separator := range "\t;|," {
			if bytes.ContainsRune(bytes.TrimSpace(line), separator) {
				lines[separator]++
			}
		}
	}
	return slices.MaxFunc([]rune(",\t;|"), func(a, b rune) int {
		return cmp.Or(lines[a]-lines[b], min(lines[a], 1)*(strings.IndexRune(",|;\t", a)-strings.IndexRune(",|;\t", b)))
	})
}

// anyCase cannot equal a path, so that an exact spelling wins.
func anyCase(name string) string { return "\x00" + strings.ToLower(name) }

func withFewerFolders(name string) (names []string) {
	for more := true; more; _, name, more = strings.Cut(name, "/") {
		names = append(names, name)
	}
	return names
}

func (t *knownTable) addSpelling(name string, instance *jackpotv1.Instance) {
	if other, taken := t.bySpelling[name]; taken && other != instance {
		instance = nil
	}
	t.bySpelling[name] = instance
}

// find gives the instance of a name, and how far the name had to be shortened or changed.
func (t *knownTable) find(name string) (instance *jackpotv1.Instance, distance int) {
	// An apostrophe keeps a spreadsheet from taking a name for a formula.
	for _, spelling := range []string{name, strings.TrimPrefix(name, "'"), strings.ReplaceAll(name, `\`, "/")} {
		for _, shorter := range withFewerFolders(norm.NFC.String(spelling)) {
			for _, key := range []string{shorter, anyCase(shorter)} {
				if instance, found := t.bySpelling[key]; found {
					return instance, distance
				}
				distance++
			}
		}
	}
	return nil, 0
}

func (t *knownTable) read() error {
	for {
		row, err := t.rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line, _ := t.rows.FieldPos(0)
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		if err := t.readRow(row); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

var (
	nameHead = regexp.MustCompile(`(?i)^(instance|file|problem|name)s?([ _-]?name)?$`)
	// A column of known values goes before one such as "best", which may be the user's own results.
	knownHead = regexp.MustCompile(`(?i)^(best[ _-]?known|known|bks)([ _-]?(value|solution))?$`)
	valueHead = regexp.MustCompile(`(?i)^(best|value|optimum|opt|objective)([ _-]?(value|solution))?$`)
	// noValue is a cell such as "infeasible", "-" or "n/a".
	noValue = regexp.MustCompile(`^\PN*$`)
)

func (t *knownTable) readRow(row []string) error {
	width := len(row)
	for width > 0 && row[width-1] == "" {
		width--
	}
	row = append(row, make([]string, 1+max(t.nameColumn, t.valueColumn))...)
	name, text := row[t.nameColumn], row[t.valueColumn]
	instance, distance := t.find(name)
	value, err := parseCell(text, t.rows.Comma)
	switch {
	case instance == nil && !t.begun && err != nil:
		t.readHeader(row[:width])
		return nil
	case instance == nil:
		if name != "" && text != "" {
			t.unmatched = append(t.unmatched, fmt.Sprintf("%.80q", name))
		}
		return nil
	case t.columns > 0 && width > t.columns && t.rows.Comma == ',' && !noValue.MatchString(row[t.columns]):
		return errors.New("it has more cells than the header; a number with a comma needs quotes")
	}
	t.begun = true
	if err := t.noteSpelling(row[:width], text); err != nil {
		return err
	}
	earlier, repeated := t.distance[instance]
	switch {
	case noValue.MatchString(text) || repeated && earlier < distance:
		return nil
	case err != nil:
		return err
	case repeated && earlier == distance && instance.GetKnown() != value:
		return fmt.Errorf("%.80q has another value on an earlier line", name)
	}
	instance.Known, t.distance[instance] = &value, distance
	return nil
}

var (
	shownComma = regexp.MustCompile(`,(\d{1,2}|\d{4,})$|\..*[.,]|(^[-+]?0|\d{4}),\d+$`)
	shownPoint = regexp.MustCompile(`\.(\d{1,2}|\d{4,})$|,.*[.,]|(^[-+]?0|\d{4})\.\d+$`)
)

// noteSpelling fails where the rows together show that one of them is misread.
func (t *knownTable) noteSpelling(row []string, text string) error {
	other := shownComma
	if t.rows.Comma == ';' {
		other = shownPoint
	}
	if oneGroup.MatchString(text) {
		t.assumed = text
	}
	if t.contradicted = t.contradicted || other.MatchString(text); t.contradicted && t.assumed != "" {
		return errAmbiguous(t.assumed)
	}
	if t.columns == 0 && t.rows.Comma == ',' {
		t.hasPair = t.hasPair || len(row) == 2 && !noValue.MatchString(text)
		t.hasSplit = t.hasSplit || len(row) > 2 && oneGroup.MatchString(row[1]+","+row[2])
	}
	if t.hasPair && t.hasSplit {
		return errors.New("some rows have more cells than others; a number with a comma needs quotes")
	}
	return nil
}

func errAmbiguous(text string) error {
	return fmt.Errorf("%s may have grouped digits or decimals; write it without the mark, or with a further 0", text)
}

// readHeader takes the columns from a row before the values. Without a name that it knows, the value
// follows the name.
func (t *knownTable) readHeader(row []string) {
	if len(row) < 2 || t.named {
		return
	}
	t.columns = len(row)
	t.nameColumn = max(0, slices.IndexFunc(row, nameHead.MatchString))
	if t.valueColumn = slices.IndexFunc(row, knownHead.MatchString); t.valueColumn < 0 {
		t.valueColumn = slices.IndexFunc(row, valueHead.MatchString)
	}
	if t.named = t.valueColumn >= 0; !t.named {
		t.valueColumn = t.nameColumn + 1
	}
}

var (
	commaGroups = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	pointGroups = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`)
	oneGroup    = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	spaceGroups = regexp.MustCompile(`^[-+]?\d{1,3}([\p{Zs}'’]\d{3})+([.,]\d+)?$`)
)

// parseCell reads a number with either decimal mark. Where 1,234 could be both, the file's separator
// tells: spreadsheets write semicolons where a comma is the decimal mark.
func parseCell(text string, separator rune) (float64, error) {
	switch {
	case oneGroup.MatchString(text) && separator != ',' && strings.Contains(text, ".") == (separator == ';'):
		return 0, errAmbiguous(text)
	case oneGroup.MatchString(text) && (separator == ';' || strings.Contains(text, ".")):
	case spaceGroups.MatchString(text):
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.Is(unicode.Zs, r) || r == '\'' || r == '’' }), "")
	case commaGroups.MatchString(text):
		text = strings.ReplaceAll(text, ",", "")
	case pointGroups.MatchString(text):
		text = strings.ReplaceAll(text, ".", "")
	}
	return pattern.ParseNumber(strings.Replace(text, ",", ".", 1))
}

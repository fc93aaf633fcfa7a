package spec

import "time"

// The limits of a study. docs/limits.md lists them for users.
const (
	// MaxPulls is the number of seeds, which start at 1 and never repeat in a study. Some solvers,
	// such as CaDiCaL, take every larger seed for the same one.
	MaxPulls = 2_000_000_000
	// MaxArms counts arms after grids are expanded.
	MaxArms = 20_000
	// MaxSlots is the most that one pull takes or one worker has.
	MaxSlots = 4096
	// MaxNameBytes bounds the name of a study, an arm, a label or a param.
	MaxNameBytes = 200
	// MaxPathBytes bounds a path in a pull's directory.
	MaxPathBytes = 1024
	// MaxFiles is the most inputs of a study.
	MaxFiles = 10_000
	// MaxInstances is the most instances of a set.
	MaxInstances = 20_000
	// MaxInstanceArms bounds a set's instances times its arms.
	MaxInstanceArms = 5_000_000
	// MaxKeep is the most solutions that a study keeps.
	MaxKeep = 1000
	// MaxFileBytes bounds one input.
	MaxFileBytes = 16 << 30
	// MaxSolutionBytes bounds one solution.
	MaxSolutionBytes = 1 << 30
	// MaxInlineBytes bounds content that travels inside a message instead of as an upload.
	MaxInlineBytes = 1 << 20
	// MaxSpecBytes bounds an encoded spec, inline content aside. With maxArmNamesBytes it keeps a
	// study and its status within gRPC's 4 MiB.
	MaxSpecBytes = 2 << 20
	// MaxDuration bounds every time, well within what a time.Duration holds.
	MaxDuration = 3650 * 24 * time.Hour

	// maxSetBytes bounds an encoded spec with its instances, which MaxSpecBytes does not count.
	maxSetBytes = 7 << 19
	// maxLessons bounds learn_from.
	maxLessons = 100
	// maxRanges bounds the ranges of one arm.
	maxRanges        = 64
	maxArmNamesBytes = 1 << 20
	// maxParams counts the params of all expanded arms, each of which has its own map.
	maxParams = 1_000_000
	// maxParamBytes keeps a value below the 128 KiB that Linux allows one argument.
	maxParamBytes = 64 << 10
	// maxFilledBytes bounds what placeholders add to the texts of one pull.
	maxFilledBytes = 1 << 20
	// maxPatternBytes bounds a regular expression, whose compiled form is far larger than its text.
	maxPatternBytes = 4 << 10
	// maxPathPartBytes is what file systems allow between two slashes.
	maxPathPartBytes = 255
)

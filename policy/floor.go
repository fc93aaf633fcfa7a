package policy

// Floor follows the lowest of the arms' counts, which only rise. It looks at every arm twice for
// each level that it reaches, and not at each call.
type Floor struct {
	arms  int
	count func(arm int) (count int64, included bool)
	level int64
	// The included arms before cursor are above level.
	cursor int
}

// NewFloor follows the counts of the arms that count includes.
func NewFloor(arms int, count func(arm int) (count int64, included bool)) *Floor {
	return &Floor{arms: arms, count: count, cursor: arms}
}

// Level is the lowest count, or 0 where no arm is included.
func (f *Floor) Level() int64 {
	for ; f.cursor < f.arms; f.cursor++ {
		if count, included := f.count(f.cursor); included && count == f.level {
			return f.level
		}
	}
	f.level = 0
	for arm := range f.arms {
		if count, included := f.count(arm); included && (f.cursor == f.arms || count < f.level) {
			f.level, f.cursor = count, arm
		}
	}
	return f.level
}

// Reset says that an arm may be included that was not.
func (f *Floor) Reset() { f.cursor = f.arms }

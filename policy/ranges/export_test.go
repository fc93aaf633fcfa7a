package ranges

func (s *Search) Remembered() int { return len(s.pulls) }

package csvread

// patterns remembers some of the short, plain numbers of a column, by where they have a sign,
// a point and zeros. Their evidence depends on nothing else, so one of each pattern is enough.
type patterns [256]uint32

// repeats notes a field, and reports whether an earlier one is known to have the same evidence.
func (p *patterns) repeats(field []byte) bool {
	pattern := patternOf(field)
	slot := &p[pattern*0x9E3779B1>>24]
	known := *slot == pattern && pattern != 0
	*slot = pattern
	return known
}

// patternOf returns two bits for each byte under a leading 1, or 0 for any other field.
func patternOf(field []byte) uint32 {
	const longest = 15 // a float holds so many digits
	if len(field) > longest {
		return 0
	}
	pattern, pointed := uint32(1), false
	for i, c := range field {
		switch pattern <<= 2; {
		case c-'0' <= 9:
			pattern |= uint32(min(c-'0', 1))
		case c == '.' && !pointed:
			pattern, pointed = pattern|2, true
		case c == '-' && i == 0:
			pattern |= 3
		default:
			return 0
		}
	}
	return pattern
}

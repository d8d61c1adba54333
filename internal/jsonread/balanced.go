package jsonread

// balancedPortable returns how much of text is whole arrays and objects, with whatever lies between
// them, up to a bracket that closes one opened earlier. It counts brackets and checks nothing.
func balancedPortable(text []byte) (size int) {
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth >= 0; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c|0x20 == '{':
			depth++
		case c|0x20 == '}':
			if depth--; depth == 0 {
				size = i + 1
			}
		}
	}
	return size
}

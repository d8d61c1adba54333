package parse

// ExactFloat scans text and calls [Numeral.ExactFloat].
func ExactFloat(text []byte) (float64, bool) {
	var n Numeral
	if !n.Scan(text) {
		return 0, false
	}
	return n.ExactFloat()
}

package parse

// QuickFloat returns the float that [Numeral.ExactFloat] gives for digits / 10^places, for callers that
// have read the digits already. It returns false if there is none, or if that takes longer to tell.
func QuickFloat(digits uint64, places int) (float64, bool) {
	if uint(places) >= uint(len(exactPowers)) {
		return 0, false
	}
	return shortestFloat(digits, places)
}

package rows

// Gather returns the values at the given positions. T must hold no pointers.
func Gather[T any](a *Arena, values []T, at []int32) []T { return gather(a, values, at) }

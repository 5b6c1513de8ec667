package score

// OccupyFitting stands in for a long background fit, until release is called.
func OccupyFitting() (release func()) {
	fitting <- struct{}{}
	return func() { <-fitting }
}

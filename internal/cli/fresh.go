package cli

// freshFlags belong to the commands that answer from a fitted model.
type freshFlags struct {
	Fresh bool `help:"Refit the model first, if it is out of date."`
}

// wanted reports whether a query should refit. A command that runs the broker
// itself always does, since no service has been keeping the model current.
func (f freshFlags) wanted(s *session) bool {
	return f.Fresh || s.attachment != nil && s.attachment.Holds()
}

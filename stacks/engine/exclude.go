package engine

// Exclude keeps later operations from seeing or touching the generation that shares the stack during a surge.
func (s *Session) Exclude(generation int) { s.Beside = generation }

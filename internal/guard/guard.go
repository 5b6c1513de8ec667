// Package guard turns a panic into an error, so that a fault in one piece of work does not end the process.
// A panic can be caught only in its own goroutine, so each goroutine that computes needs a guard.
package guard

import (
	"fmt"
	"runtime/debug"
)

// Panic is a panic that was caught.
type Panic struct {
	Value any
	// Stack is that of the goroutine in which it began.
	Stack []byte
}

func (p *Panic) Error() string {
	return fmt.Sprintf("the work panicked, which is a fault in fqstream: %v", p.Value)
}

// Run returns work's error, or a [*Panic]. Code that cannot return that error may panic with it, and it keeps its stack.
func Run(work func() error) (err error) {
	// Reading a mapped file that its disk has lost would otherwise end the process.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Panic:
			err = cause
		default:
			err = &Panic{cause, debug.Stack()}
		}
	}()
	return work()
}

// Func returns work under [Run], to hand to an errgroup.
func Func(work func() error) func() error {
	return func() error { return Run(work) }
}

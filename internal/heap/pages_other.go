//go:build !linux || race

package heap

// preferHugePages does nothing on this system, nor under the race detector, which would touch every page.
func preferHugePages() {}

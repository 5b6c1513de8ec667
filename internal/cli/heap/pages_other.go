//go:build !linux

package heap

// preferHugePages does nothing on this system.
func preferHugePages() {}

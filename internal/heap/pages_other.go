//go:build !linux

package heap

// PreferHugePages does nothing on this system.
func PreferHugePages() {}

//go:build !(linux || darwin || freebsd || windows)

package broker

// freeBytes cannot tell on this system, where a full disk shows only when a write fails.
func freeBytes(string) (free uint64, known bool) { return 0, false }

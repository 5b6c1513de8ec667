//go:build !(linux || darwin || freebsd || windows)

package space

// Free cannot tell on this system, where a full disk shows only when a write fails.
func Free(string) (free uint64, known bool) { return 0, false }

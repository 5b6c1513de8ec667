//go:build linux || darwin || freebsd

package space

import "syscall"

// Free returns how much more may be written to the disk that holds dir, if the system says.
func Free(dir string) (free uint64, known bool) {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 { // A file system with no fixed size reports none.
		return 0, false
	}
	return uint64(max(disk.Bavail, 0)) * uint64(disk.Bsize), true //nolint:unconvert // The types differ between systems.
}

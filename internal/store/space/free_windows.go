package space

import "golang.org/x/sys/windows"

// Free returns how much more may be written to the disk that holds dir, if the system says.
func Free(dir string) (free uint64, known bool) {
	path, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &free, nil, nil)
	}
	return free, err == nil
}

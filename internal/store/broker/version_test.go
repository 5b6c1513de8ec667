package broker

import "testing"

func TestOldServersAreRefused(t *testing.T) {
	for version, refused := range map[string]bool{"1.4.1": true, "2.9.25": true, "2.10.7": true, "2.10.28": true, "2.10.29": false, "2.15.3-RC.1": false, "3.0.0": false} {
		if err := checkVersion(version); (err != nil) != refused {
			t.Errorf("version %s gives %v", version, err)
		}
	}
}

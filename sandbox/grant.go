package sandbox

import (
	"os"

	"github.com/fleetproof/fleetproof/sandbox/internal/launcher"
)

// Grant lets sealed commands write in a host folder. Run does this for the top
// of each writable mount; call it for folders that the host makes below one.
func Grant(folder string) error {
	if os.Geteuid() != 0 {
		return nil // commands run as this user already
	}
	return os.Lchown(folder, launcher.Nobody, launcher.Nobody)
}

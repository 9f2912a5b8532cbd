package environment

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
)

// spares are the keeper's folders of sandboxes that have ended. A new sandbox takes over the servers' data in one.
// Its keeper then puts back the few files that differ, where a fresh copy of PostgreSQL's has over a thousand.
type spares struct {
	mu      sync.Mutex
	folders []string // what is left goes with the workspace
}

func (s *spares) add(work string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folders = append(s.folders, work)
}

// moveInto gives a new folder the data of a spare one, if there is any. It opens nothing that a sandbox wrote.
func (s *spares) moveInto(work string, services []*service) {
	s.mu.Lock()
	if len(s.folders) == 0 {
		s.mu.Unlock()
		return
	}
	spare := s.folders[0]
	s.folders = s.folders[1:]
	s.mu.Unlock()
	for _, service := range services {
		_ = os.Rename(filepath.Join(spare, service.kind.Name), filepath.Join(work, service.kind.Name)) // or else the keeper copies it
	}
	_ = folder.Remove(spare) // what stays goes with the workspace
}

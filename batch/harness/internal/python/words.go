package python

import (
	"regexp"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

var (
	lacksProgram = regexp.MustCompile(`No module named|fixture '\w+' not found|not natively supported`)
	lacksSetting = regexp.MustCompile(`<frozen os>|ImproperlyConfigured|AppRegistryNotReady`)
	lacksName    = regexp.MustCompile(
		`ImportError|NameError|AttributeError: (module|type object)|unexpected keyword argument`)
)

// Lacked implements adapter.FailureReader.
func (ownSuite) Lacked(output string) adapter.Lack {
	switch {
	case lacksProgram.MatchString(output):
		return adapter.LacksProgram
	case lacksSetting.MatchString(output):
		return adapter.LacksSetting
	}
	return ""
}

// LacksName implements adapter.LateBinder.
func (*unit) LacksName(output []byte) bool { return lacksName.Match(output) }

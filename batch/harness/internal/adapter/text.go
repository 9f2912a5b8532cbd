package adapter

import (
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A lock file of 1,800 packages has under 1 MB.
const maxTextSize = 64 << 20

// A Limitation is why a dependency file cannot be read, in words that stand alone.
type Limitation string

func (l Limitation) Error() string { return string(l) }

// ReadText returns a dependency file with plain line breaks. PowerShell's > writes UTF-16.
func ReadText(source fs.FS, file string) (string, error) {
	if info, err := fs.Stat(source, file); err != nil || !info.Mode().IsRegular() {
		return "", Limitation("it is not a file of the repository")
	} else if info.Size() > maxTextSize {
		return "", Limitation(fmt.Sprintf("it is larger than %d MB", maxTextSize>>20))
	}
	data, err := fs.ReadFile(source, file)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	if strings.HasPrefix(text, "version https://git-lfs.") {
		return "", Limitation("it is a Git LFS pointer")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}

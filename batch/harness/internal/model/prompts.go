package model

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"text/template"

	"github.com/fleetproof/fleetproof/runs"
)

// promptSet names the prompts. Their digest shows an edit that left the name alone.
const promptSet = "tests/3"

// About 4,000 tokens, so that a whole prompt fits the smaller context windows.
const mostDataBytes = 12 << 10

//go:embed prompts
var promptFiles embed.FS

var prompts = template.Must(template.New("").Funcs(template.FuncMap{"data": AsData, "join": strings.Join}).ParseFS(promptFiles, "prompts/*"))

// AsData puts text between lines that it cannot hold itself, since they carry its digest.
func AsData(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), mostDataBytes)], "")
	line := fmt.Sprintf("DATA-%.8x", sha256.Sum256([]byte(text)))
	return line + "\n" + strings.TrimRight(text, "\n") + "\n" + line
}

func promptsDigest() string {
	files, _ := fs.Glob(promptFiles, "prompts/*") // they are embedded
	var all []byte
	for _, file := range files {
		content, _ := promptFiles.ReadFile(file)
		all = fmt.Appendf(all, "%s %d\n%s", file, len(content), content)
	}
	return runs.Digest(all)
}

func message(role, prompt string, data any) runs.Message {
	var text strings.Builder
	if err := prompts.ExecuteTemplate(&text, prompt+".tmpl", data); err != nil {
		panic(err) // the templates and their data are ours
	}
	return runs.Message{Role: role, Content: text.String()}
}

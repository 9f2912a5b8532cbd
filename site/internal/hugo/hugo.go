// Package hugo renders pages through embedded Hugo, entirely in memory.
package hugo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/gohugoio/hugo/common/loggers"
	"github.com/gohugoio/hugo/config"
	"github.com/gohugoio/hugo/config/allconfig"
	"github.com/gohugoio/hugo/deps"
	"github.com/gohugoio/hugo/hugofs"
	"github.com/gohugoio/hugo/hugolib"
	"github.com/spf13/afero"
)

const (
	workDir    = "/site"
	publishDir = "/public"
)

// A Page is a layout and its data, as front matter. Data never goes into content, where Hugo would act on shortcodes.
type Page []byte

// NewPage takes the page's path in the site, and data that holds only text and finite numbers. Hugo lower-cases its keys.
func NewPage(url, title, layout string, data any) Page {
	var page bytes.Buffer
	encoder := json.NewEncoder(&page)
	encoder.SetEscapeHTML(false) // Hugo would only have to undo it
	_ = encoder.Encode(map[string]any{"url": url, "title": title, "layout": layout, "params": data})
	return page.Bytes()
}

type settings struct {
	BaseURL            string   `json:"baseURL"`
	PublishDir         string   `json:"publishDir"`
	DisableKinds       []string `json:"disableKinds"`
	DisablePathToLower bool     `json:"disablePathToLower"`
	NoBuildLock        bool     `json:"noBuildLock"`
}

// Render builds pages with a theme, and hands each resulting file to write.
func Render(theme fs.FS, baseURL string, pages []Page, write func(name string, content []byte) error) error {
	source, output := afero.NewMemMapFs(), afero.NewMemMapFs()
	err := eachFile(theme, func(name string, content []byte) error {
		return afero.WriteFile(source, path.Join(workDir, name), content, 0o644)
	})
	if err != nil {
		return err
	}
	configured, err := json.Marshal(settings{
		BaseURL: baseURL, PublishDir: publishDir, DisablePathToLower: true, NoBuildLock: true,
		DisableKinds: strings.Fields("home section taxonomy term rss sitemap robotsTXT 404"),
	})
	err = errors.Join(err, afero.WriteFile(source, path.Join(workDir, "hugo.json"), configured, 0o644))
	for i, page := range pages {
		err = errors.Join(err, afero.WriteFile(source, fmt.Sprintf("%s/content/page%d.md", workDir, i), page, 0o644))
	}
	if err != nil {
		return err
	}
	if err := build(source, output); err != nil {
		return fmt.Errorf("rendering pages: %w", err)
	}
	return eachFile(afero.NewIOFS(afero.NewBasePathFs(output, publishDir)), write)
}

func build(source, output afero.Fs) error {
	flags := config.New()
	flags.Set("workingDir", workDir)
	logger := loggers.New(loggers.Options{StdOut: io.Discard, StdErr: io.Discard, StoreErrors: true})
	// With an empty Environ, Hugo would read the user's HUGO_ variables.
	configs, err := allconfig.LoadConfig(allconfig.ConfigSourceDescriptor{Fs: source, Flags: flags, Logger: logger, Environ: []string{"FLEETPROOF=1"}})
	if err != nil {
		return err
	}
	sites, err := hugolib.NewHugoSites(deps.DepsCfg{
		Configs: configs, Fs: hugofs.NewFromSourceAndDestination(source, output, configs.LoadingInfo.Cfg), StdOut: io.Discard, StdErr: io.Discard,
	})
	if err != nil {
		return err
	}
	return errors.Join(sites.Build(hugolib.BuildCfg{NoBuildLock: true}), sites.Close())
}

func eachFile(files fs.FS, do func(name string, content []byte) error) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return do(name, content)
	})
}

package maven

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/runs"
)

const metadataName = "maven-metadata.xml"

// A fetcher finds POMs and metadata. A POM is kept in the cache, since neither a release nor a snapshot's build changes.
type fetcher struct {
	*client
	commit, local fs.FS
	cache         string

	poms     memo[string, result[pom]]
	metadata memo[string, result[metadata]]
}

// pom asks the local repository first for a release, and last for a snapshot, which may be old there.
func (f *fetcher) pom(ctx context.Context, c coordinates, repositories []repository) (*pom, error) {
	folder := c.folder() + "/" + timestamp.ReplaceAllString(c.Version, "SNAPSHOT")
	name := func(version string) string { return folder + "/" + c.Artifact + "-" + version + ".pom" }
	local := f.poms.once(name(c.Version), func() result[pom] { return resultOf(readXML[pom](f.local, name(c.Version))) })
	if local.err == nil && !strings.HasSuffix(c.Version, "SNAPSHOT") {
		return local.value, nil
	}
	var answers []string
	var causes []error
	for _, r := range repositories {
		if !r.serves(c.Version) {
			continue
		}
		from := f.settings.route(r)
		build, err := f.latestBuild(ctx, from, folder, c.Version)
		if err == nil {
			var found *pom
			if found, err = fetch(ctx, f, &f.poms, from, name(build)); err == nil {
				return found, nil
			}
		}
		answers, causes = append(answers, answer(from, err)), append(causes, err)
	}
	switch {
	case local.err == nil:
		return local.value, nil
	case len(answers) == 0:
		return nil, fmt.Errorf("%s is in no repository, since none is enabled for such a version", c)
	}
	return nil, fault.Like(fmt.Errorf("%s could not be fetched (%s)", c, strings.Join(slices.Compact(answers), ", ")), causes...)
}

// latestBuild gives the version in the name of a snapshot's file, and any other version as it is.
func (f *fetcher) latestBuild(ctx context.Context, from source, folder, version string) (string, error) {
	base, isSnapshot := strings.CutSuffix(version, "SNAPSHOT")
	if !isSnapshot {
		return version, nil
	}
	listed, err := fetch(ctx, f, &f.metadata, from, folder+"/"+metadataName)
	if err == nil && validVersion.MatchString(listed.Timestamp+listed.Build) {
		return base + listed.Timestamp + "-" + listed.Build, nil
	}
	if errors.Is(err, errAbsent) {
		err = nil
	}
	return version, err
}

// versions joins the lists of all repositories. One that fails is an error, since it may have the highest.
func (f *fetcher) versions(ctx context.Context, c coordinates, repositories []repository) (versions []string, _ error) {
	kept := "maven-metadata-local.xml"
	if f.settings.offline {
		kept, repositories = "maven-metadata-*.xml", nil
	}
	files, _ := fs.Glob(f.local, c.folder()+"/"+kept) // the pattern is valid
	for _, file := range files {
		if listed, err := readXML[metadata](f.local, file); err == nil {
			versions = append(versions, listed.Versions...)
		}
	}
	for _, r := range repositories {
		from := f.settings.route(r)
		listed, err := fetch(ctx, f, &f.metadata, from, c.folder()+"/"+metadataName)
		switch {
		case err == nil:
			versions = append(versions, slices.DeleteFunc(slices.Clone(listed.Versions), func(version string) bool { return !r.serves(version) })...)
		case !errors.Is(err, errAbsent) && !errors.Is(err, errBlocked) && !errors.Is(err, errInsecure): // Maven blocks these too
			return nil, fault.Like(fmt.Errorf("the versions of %s could not be fetched (%s)", c.name(), answer(from, err)), err)
		}
	}
	return versions, nil
}

// answer names a repository by its id, since its address may be private or hold a token.
func answer(from source, err error) string {
	if errors.Is(err, errAbsent) {
		return from.id + " does not have it"
	}
	return from.id + " " + err.Error()
}

func resultOf[T any](value *T, err error) result[T] { return result[T]{value, err} }

// fetch gives one file of one repository. Its error completes a sentence about the repository.
func fetch[T any](ctx context.Context, f *fetcher, known *memo[string, result[T]], from source, name string) (*T, error) {
	if from.refusal != nil {
		return nil, from.refusal
	}
	fetched := known.once(fmt.Sprint(from.trusted, from.address.JoinPath(name)), func() result[T] {
		switch folder := path.Clean(from.address.Path); {
		case from.inCommit():
			return resultOf(aboutFile(readXML[T](f.commit, path.Join(".", strings.TrimPrefix(folder, commitFolder), name))))
		case from.address.Scheme == "file":
			return resultOf(aboutFile(readXML[T](os.DirFS(folder), name)))
		}
		return resultOf(download[T](ctx, f, from, name))
	})
	return fetched.value, fetched.err
}

func aboutFile[T any](value *T, err error) (*T, error) {
	if err != nil {
		err = fmt.Errorf("has a file that %w", err)
	}
	return value, err
}

func download[T any](ctx context.Context, f *fetcher, from source, name string) (*T, error) {
	dir := filepath.Join(f.cache, strings.TrimPrefix(runs.Digest([]byte(strings.TrimRight(from.address.String(), "/"))), "sha256:"))
	if kept, err := readXML[T](os.DirFS(dir), name); err == nil {
		cache.Touch(filepath.Join(dir, name))
		return kept, nil
	}
	content, err := f.get(ctx, from, name)
	if err != nil {
		return nil, err
	}
	value, err := aboutFile(decode[T](content))
	if file := filepath.Join(dir, name); err == nil && path.Ext(name) == ".pom" && !strings.HasSuffix(name, "SNAPSHOT.pom") {
		_ = errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), renameio.WriteFile(file, content, 0o644)) // a full cache costs only time
	}
	return value, err
}

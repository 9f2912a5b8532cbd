package infer

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Migrations are the SQL that makes a database's tables.
type Migrations struct {
	Path  string // of a folder, or of one file
	Files []Migration
	// Initial means that it runs once for the server, and not in each database.
	Initial bool
}

// A Migration is the part of a file that goes forward.
type Migration struct{ Name, SQL string }

var (
	migrationFolder = regexp.MustCompile(`(?i)(^|/)(migrations?|migrate|schema)(/(sql|postgres(ql)?|pg))?$`)
	backwardFile    = regexp.MustCompile(`(?i)[._-]down\.sql$|^U\d.*__`)
	backwardPart    = regexp.MustCompile(`(?im)^--\s*(\+goose |\+migrate |migrate:)down\b|^---- create above / drop below`)
	digits          = regexp.MustCompile(`\d+`)
)

// findMigrations takes the outermost folder that is named for them, and has SQL.
func (r *reader) findMigrations() (found *Migrations) {
	_ = fs.WalkDir(r.repository, r.dir, func(name string, entry fs.DirEntry, _ error) error { // what cannot be read has none
		switch {
		case entry == nil || !entry.IsDir():
		case slices.Contains([]string{"vendor", "node_modules", "testdata"}, entry.Name()),
			found != nil && strings.Count(name, "/") >= strings.Count(found.Path, "/"):
			return fs.SkipDir
		case migrationFolder.MatchString(name):
			found = cmp.Or(r.migrationsAt(name), found)
		}
		return nil
	})
	return found
}

// findAlembic looks in the run's folder, and in those just below it.
func (r *reader) findAlembic() string {
	for _, pattern := range []string{"alembic.ini", "*/alembic.ini"} {
		files, _ := fs.Glob(r.repository, path.Join(r.dir, pattern)) // a folder with an odd name has none
		// That of Flask-Migrate lies among its migrations, and only works inside the application.
		if len(files) == 1 && !migrationFolder.MatchString(path.Dir(files[0])) {
			return files[0]
		}
	}
	return ""
}

// Tables is the folder of migrations, also where no CI applies them. It is empty if there is none.
func Tables(repository fs.FS, dir string) string {
	return cmp.Or((&reader{repository: repository, dir: dir}).findMigrations(), &Migrations{}).Path
}

func (r *reader) addMigrations(m Migrations) {
	r.Migrations = append(slices.DeleteFunc(r.Migrations, func(other Migrations) bool { return other.Path == m.Path }), m)
}

// migrationsAt is nil if there are none.
func (r *reader) migrationsAt(place string) *Migrations {
	files := []string{place}
	entries, _ := fs.ReadDir(r.repository, place) // it may be a file
	for _, entry := range entries {
		files = append(files, path.Join(place, entry.Name()))
	}
	slices.SortStableFunc(files, func(a, b string) int { return slices.Compare(numbersIn(a), numbersIn(b)) })
	m := &Migrations{Path: place}
	for _, file := range files {
		if path.Ext(file) != ".sql" || backwardFile.MatchString(path.Base(file)) {
			continue
		}
		text, err := r.text(file)
		if err != nil {
			r.noteUnread(file, err)
			return nil
		}
		m.Files = append(m.Files, Migration{path.Base(file), backwardPart.Split(text, 2)[0]})
	}
	if len(m.Files) == 0 {
		return nil
	}
	return m
}

// numbersIn lets 9_users.sql come before 10_orders.sql.
func numbersIn(file string) (numbers []uint64) {
	for _, text := range digits.FindAllString(path.Base(file), -1) {
		number, _ := strconv.ParseUint(text, 10, 64) // one that is too large comes last
		numbers = append(numbers, number)
	}
	return numbers
}

package infer

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

type composeService struct {
	Image, Hostname string
	Name            string `yaml:"container_name"`
	Command         lines
	Environment     settings
	EnvFile         any `yaml:"env_file"`
	Ports, Volumes  []named
}

// compose takes the servers of the first compose file, with the ports that its override publishes.
// dotenv has the values that the file may refer to.
func (r *reader) compose(dotenv map[string]string) {
	var names []string
	for _, stem := range []string{"compose.test", "docker-compose.test", "compose", "docker-compose"} {
		names = append(names, stem+".yaml", stem+".yml")
	}
	file := r.first(names...)
	if file == "" {
		return
	}
	var main, override struct{ Services map[string]composeService }
	r.decode(file, &main)
	if other := r.first(strings.Replace(path.Base(file), ".y", ".override.y", 1)); other != "" {
		r.decode(other, &override)
	}
	for _, name := range slices.Sorted(maps.Keys(main.Services)) {
		service := main.Services[name]
		c := service.container(name, dotenv)
		c.ports = published(append(service.Ports, override.Services[name].Ports...), dotenv)
		if r.addContainer(c, file) {
			r.addInitialSQL(path.Dir(file), service.Volumes)
		}
	}
}

func (s composeService) container(name string, dotenv map[string]string) container {
	c := container{hosts: strings.Fields(name + " " + s.Hostname + " " + s.Name), variables: map[string]string{}}
	c.image, _ = expand(s.Image, dotenv)
	c.command, _ = expand(strings.Join(s.Command, " "), dotenv)
	if s.EnvFile != nil {
		maps.Copy(c.variables, dotenv)
	}
	for variable, text := range s.Environment {
		c.variables[variable], _ = expand(text, dotenv)
	}
	return c
}

// addInitialSQL adds what PostgreSQL's image would run at its first start.
func (r *reader) addInitialSQL(dir string, volumes []named) {
	for _, volume := range volumes {
		source, target, _ := strings.Cut(volume.Value, ":")
		if !strings.HasPrefix(cmp.Or(volume.Target, target), "/docker-entrypoint-initdb.d") {
			continue
		}
		if found := r.migrationsAt(path.Join(dir, cmp.Or(volume.Source, source))); found != nil {
			found.Initial = true
			r.addMigrations(*found)
		}
	}
}

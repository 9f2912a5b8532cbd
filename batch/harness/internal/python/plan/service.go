package plan

import "github.com/fleetproof/fleetproof/batch/harness/internal/scenario"

// The frameworks.
const (
	Flask  = "flask"
	ASGI   = "asgi"
	Django = "django"
)

// A Name is a dotted path within a module.
type Name struct{ Module, Path string }

// A FactoryArgument has a Literal, as JSON, or a Name.
type FactoryArgument struct {
	Keyword, Literal string
	Name             Name
}

// A Service says how a test starts an application, and how it names that one's models and functions.
type Service struct {
	Framework string
	App       Name
	Factory   bool
	Arguments []FactoryArgument
	Packages  []string // the project's top-level modules
	// SQLAlchemy means that it has a database, and OwnTables that it fails to start if its tables are there already.
	SQLAlchemy, OwnTables bool
	Models                []Model
	Functions             []Function
}

// A Model mirrors serving/models.py.
type Model struct {
	scenario.Model
	Where, Hasher Name
}

// A Function mirrors serving/functions.py.
type Function struct {
	Symbol     string
	Where      Name
	Method     string
	IsProperty bool
	Parameters []Parameter
}

// A Parameter is passed as it is, unless it Becomes something else.
type Parameter struct {
	Shape   *scenario.Shape
	Keyword bool
	Becomes string
	Of      Name
}

// DjangoLogins are the functions that log a user in without a route, by the package that must be installed for each.
var DjangoLogins = map[string]Name{
	"django.contrib.sessions":  {},
	"rest_framework.authtoken": {"rest_framework.authtoken.models", "Token"},
	"rest_framework_simplejwt": {"rest_framework_simplejwt.tokens", "AccessToken"},
}

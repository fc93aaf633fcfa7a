package launch

import (
	_ "embed" // for the manifests' template
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/jackpot-search/jackpot/internal/spec"
)

// Kubernetes is a Deployment of workers, and a coordinator with its volume and Service.
type Kubernetes struct {
	Fleet
	// Name starts the name of every object.
	Name string
	// Namespace may be empty, which leaves it to kubectl.
	Namespace string
	// Image has jackpot on its PATH, and the solvers.
	Image string
	// Memory is each worker's request and limit, such as 4Gi. It may be empty.
	Memory string
	// Storage is the size of the coordinator's volume.
	Storage string
	// AccessFile belongs to a coordinator elsewhere. Where it is set, the manifests hold none.
	AccessFile string
}

var (
	// A StatefulSet's name has 52 characters at most, and "-coordinator" takes 12.
	objectName    = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$`)
	namespaceName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	imageName     = regexp.MustCompile(`^[[:alnum:]][-\w.:/@]*$`)
	// A unit is required: a bare number would be bytes.
	byteQuantity = regexp.MustCompile(`^[1-9]\d*(\.\d+)?[MGT]i?$`)
)

// Check reports the first mistake. Write needs a Kubernetes that has passed it.
func (k Kubernetes) Check() error {
	switch {
	case !objectName.MatchString(k.Name):
		return fmt.Errorf("--name %q must be up to 40 lower-case letters, digits and inner dashes, and start with a letter", k.Name)
	case k.Namespace != "" && !namespaceName.MatchString(k.Namespace):
		return fmt.Errorf("--namespace %q must be up to 63 lower-case letters, digits and inner dashes", k.Namespace)
	case !imageName.MatchString(k.Image):
		return fmt.Errorf("--image %q is not an image's name, such as registry.example.org/solvers:1", k.Image)
	case k.Memory != "" && !byteQuantity.MatchString(k.Memory):
		return fmt.Errorf("--memory %q is not a size such as 512Mi or 4Gi", k.Memory)
	case !byteQuantity.MatchString(k.Storage):
		return fmt.Errorf("--storage %q is not a size such as 10Gi", k.Storage)
	}
	return errors.Join(k.check(), checkOneLine(k.AccessFile))
}

//go:embed kubernetes.yaml.tmpl
var manifests string

// Write prints the manifests, headed by the commands that put them to use.
func (k Kubernetes) Write(w io.Writer) error {
	parsed, err := template.New("manifests").Funcs(template.FuncMap{
		"quote":   toJSON,
		"shell":   func(word string) string { return spec.Quote(word) },
		"kubectl": k.kubectl,
		"args":    k.workerArgs,
	}).Parse(manifests)
	if err != nil {
		return err
	}
	return parsed.Execute(w, k)
}

func (k Kubernetes) kubectl() string {
	if k.Namespace == "" {
		return "kubectl"
	}
	return "kubectl --namespace " + k.Namespace
}

func (k Kubernetes) workerArgs() (string, error) {
	args := []string{"worker", "--access=/access/worker.access", "--slots=" + strconv.Itoa(k.Slots)}
	for _, flag := range k.labelFlags() {
		// The kubelet would fill in $(NAME).
		args = append(args, strings.ReplaceAll(flag, "$", "$$"))
	}
	return toJSON(args)
}

// toJSON gives YAML that keeps any text a string.
func toJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

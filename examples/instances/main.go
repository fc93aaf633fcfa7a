// Instances writes the inputs of the solver recipes, the same each time. Its tests run each recipe
// through the jackpot binary and verify the solution.
//
//	go run ./examples/instances examples
package main

import (
	"log"
	"os"
	"path/filepath"
)

// files maps each input's path below examples/ to its text.
func files() map[string]string {
	return map[string]string{
		"partition/mesh.graph":       mesh().metis(),
		"clasp/cover.opb":            cover().opb(),
		"toulbar2/channels.wcsp":     channels().wcsp(),
		"cbc/sensors.lp":             sensors().lp(),
		"mip/model.lp":               stations().lp(),
		"sat/formula.cnf":            formula().cnf(),
		"minizinc/channels.dzn":      channels().dzn(),
		"mixed/cut.wcnf":             cut().wcnf(),
		"resident-go/edges.txt":      cut().edgeList(),
		"resident-python/cities.txt": pointList(cities()),
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: instances EXAMPLES_FOLDER")
	}
	for path, text := range files() {
		if err := os.WriteFile(filepath.Join(os.Args[1], path), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

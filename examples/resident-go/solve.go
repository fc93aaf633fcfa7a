// Solve is a resident solver: it reads a graph once, then answers each request with a cut that
// simulated annealing found.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strings"
)

type request struct {
	Seed   uint64
	Params struct {
		Sweeps int
		Heat   float64
	}
	// Best is nil until the study has a value.
	Best *int
}

type answer struct {
	Value    int    `json:"value"`
	Solution string `json:"solution,omitempty"`
}

type neighbour struct{ vertex, weight int }

type graph [][]neighbour

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: solve EDGES")
	}
	g, err := readGraph(os.Args[1])
	if err == nil {
		err = g.serve()
	}
	if err != nil {
		log.Fatal(err)
	}
}

// serve needs no flush, since os.Stdout has no buffer.
func (g graph) serve() error {
	requests, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for requests.More() {
		var asked request
		if err := requests.Decode(&asked); err != nil {
			return err
		}
		sides, cut := g.anneal(asked)
		reply := answer{Value: cut}
		if asked.Best == nil || cut > *asked.Best {
			reply.Solution = strings.Trim(fmt.Sprint(sides), "[]") + "\n"
		}
		if err := answers.Encode(reply); err != nil {
			return err
		}
	}
	return nil
}

// anneal starts with every vertex on side 0, and so with nothing cut.
func (g graph) anneal(asked request) (sides []int, cut int) {
	random := rand.New(rand.NewPCG(asked.Seed, 0))
	sides = make([]int, len(g))
	for left := asked.Params.Sweeps - 1; left >= 0; left-- {
		heat := asked.Params.Heat * float64(left) / float64(asked.Params.Sweeps)
		for vertex := range g {
			if gain := g.gain(sides, vertex); float64(gain) >= -heat*random.ExpFloat64() {
				sides[vertex] ^= 1
				cut += gain
			}
		}
	}
	return sides, cut
}

// gain is how much more is cut once a vertex changes sides.
func (g graph) gain(sides []int, vertex int) (gain int) {
	for _, other := range g[vertex] {
		if sides[other.vertex] == sides[vertex] {
			gain += other.weight
		} else {
			gain -= other.weight
		}
	}
	return gain
}

// readGraph reads lines of two vertices, numbered from zero, and a weight.
func readGraph(path string) (g graph, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for edges := strings.NewReader(string(text)); ; {
		var from, to uint16
		var weight int
		if read, err := fmt.Fscan(edges, &from, &to, &weight); read == 0 && errors.Is(err, io.EOF) {
			return g, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for len(g) <= int(max(from, to)) {
			g = append(g, nil)
		}
		g[from], g[to] = append(g[from], neighbour{int(to), weight}), append(g[to], neighbour{int(from), weight})
	}
}

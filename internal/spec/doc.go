// Package spec says what a study's fields mean: which studies are valid, which arms a grid stands
// for, how a command splits into words and how its placeholders are filled.
//
// The coordinator, the workers and the portfolio reader all use it, so every client gets the same
// answer. It touches no disk and no network.
package spec

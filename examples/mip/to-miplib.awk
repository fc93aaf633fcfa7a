# Turns a solver's own solution file into best.sol. Where that has no feasible solution, it writes nothing.

# Twelve digits drop the rounding noise by which one solver would seem to beat another.
function begin(value) {
	line = sprintf("=obj= %.12g", value)
	print line
	print line > "best.sol"
	inside = 1
}

solver == "highs" && $0 == "Feasible" && !line { feasible = 1 }
solver == "highs" && $1 == "Objective" && feasible && !line { begin($2); getline; next }
solver == "highs" && /^#/ { inside = 0 }

solver == "scip" && /^objective value:/ { begin($3); next }

# Without an integer solution, CBC writes that of the relaxation. It marks values out of bounds with **.
solver == "cbc" && NR == 1 { if (/^(Optimal|Stopped)/ && !/no integer solution/) begin($NF); next }
solver == "cbc" { sub(/^(\*\*)? *[0-9]+ +/, "") }

inside && NF > 1 { print $1, $2 > "best.sol" }

% Give each station a channel. A link costs its weight where both of its ends have the same.
include "gecode.mzn";

int: stations;
int: channels;
array[int, 1..3] of int: links; % One end, the other end, and the weight.
int: kept; % The percentage of the last solution that each restart keeps.

array[1..stations] of var 1..channels: channel;
var int: cost = sum(l in index_set_1of2(links))(links[l, 3] * (channel[links[l, 1]] = channel[links[l, 2]]));

solve
  :: int_search(channel, dom_w_deg, indomain_random)
  :: restart_constant(200)
  :: relax_and_reconstruct(channel, kept)
  minimize cost;

output ["channel = \(channel);\n"];

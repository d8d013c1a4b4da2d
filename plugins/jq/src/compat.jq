# The operators, which rewrite.rs turns into these calls. `_grow`, `_whole` and `_delete` are native.
def _update(p; f): _grow([try path(p)]) | p |= f;
def _assign(p; $v): _update(p; $v);
def _slice(whole; part): whole | if . != null then part end;
def _mul(a; b): b as $b | a * $b | _whole;
def _div(a; b): b as $b | a | if $b == 0 then error("\(.) cannot be divided by zero") end | . / $b | _whole;
def _update_alt(p; $v): _update(p; . // $v);
def _update_add(p; $v): _update(p; . + $v);
def _update_sub(p; $v): _update(p; . - $v);
def _update_mul(p; $v): _update(p; _mul(.; $v));
def _update_div(p; $v): _update(p; _div(.; $v));

# Filters that jaq defines otherwise.
def setpath($path; $v): _assign(getpath($path); $v);
def delpaths($paths): _delete($paths);
def del(p): _delete([path(p)]);
def pick(p): . as $whole | reduce path(p) as $path (null; setpath($path; $whole | getpath($path)));
def _join($separator): join($separator);
def join($separator):
  [.[] | if . == null then "" elif . >= [] then error("cannot join \(tojson)") end] | _join($separator);
def from_entries:
  reduce .[] as $entry ({};
    .[$entry | .key // .k // .name // .Name // .K // .Key | tostring] =
      ($entry | if has("value") then .value elif has("v") then .v else .Value end));
def with_entries(f): to_entries | map(f) | from_entries;
def _reverse: reverse;
def reverse: if . == null then [] else _reverse end;
def input: first(inputs, error("no more inputs"));
def flatten($depth):
  if $depth < 0 then error("flatten depth must not be negative") end
  | [.[] | if isarray and $depth > 0 then flatten($depth - 1)[] end];
def flatten: flatten(infinite);

# Filters that jaq lacks.
def _row(text; $separator):
  if isarray | not then error("only an array can be a row, not \(tojson)") end
  | map(if isstring then text else _whole end) | join($separator);
def @csv: _row("\"" + (. / "\"" | _join("\"\"")) + "\""; ",");
def @tsv:
  _row(reduce (["\\", "\\\\"], ["\t", "\\t"], ["\n", "\\n"], ["\r", "\\r"]) as [$from, $to]
    (.; . / $from | _join($to)); "\t");
def IN(values): any(values == .; .);
def IN(source; values): any(source == values; .);
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
def JOIN($index; key): map([., $index[key]]);
def JOIN($index; rows; key): rows | [., $index[key]];
def JOIN($index; rows; key; joined): JOIN($index; rows; key) | joined;
def leaf_paths: paths(scalars);
def trimstr($end): ltrimstr($end) | rtrimstr($end);
def tostream:
  def events($path):
    if . >= [] and length > 0
    then keys_unsorted as $keys | ($keys[] as $key | .[$key] | events($path + [$key])), [$path + $keys[-1:]]
    else [$path, .] end;
  events([]);
def fromstream(events):
  foreach events as $event ({};
    if .done then {} end
    | .done = ($event | (.[0] | length) + length == 2)
    | if $event | length == 2 then setpath(["value"] + $event[0]; $event[1]) end;
    select(.done) | .value);
def truncate_stream(events):
  . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];

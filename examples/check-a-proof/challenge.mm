$( One rule, three axioms, and a goal to prove from them. $)

$c wff |- ( -> ) rain wet slippery $.
$v A B $.
wa $f wff A $.
wb $f wff B $.
wrain $a wff rain $.
wwet $a wff wet $.
wslippery $a wff slippery $.

${
  mp.1 $e |- A $.
  mp.2 $e |- ( A -> B ) $.
  ax-mp $a |- B $.
$}
ax-rain $a |- rain $.
ax-wet $a |- ( rain -> wet ) $.
ax-slippery $a |- ( wet -> slippery ) $.

goal $p |- slippery $= ? $.

goal $p |- slippery $= ax-rain $.

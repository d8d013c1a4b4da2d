goal $p |- slippery $= wwet wslippery wrain wwet ax-rain ax-wet ax-mp ax-slippery ax-mp $.

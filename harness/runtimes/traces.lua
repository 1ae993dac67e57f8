-- SPDX-License-Identifier: GPL-2.0
-- Loops that LuaJIT compiles to traces. The second calls C from its trace.

local function mix(sum, n)
	return (sum * 33 + n) % 999983
end

local sum = 0

while true do
	for n = 1, 30000 do
		sum = mix(sum, n)
	end
	for n = 1, 1000 do
		sum = sum + #tostring(sum + n)
	end
	-- This is not compiled, so the traces return to the interpreter.
	os.clock()
end

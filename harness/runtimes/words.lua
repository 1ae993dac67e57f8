-- SPDX-License-Identifier: GPL-2.0
-- The interpreter is handwritten assembly. It calls C, and C calls back into it.

local function scramble(n)
	return n * 7919 % 10007
end

while true do
	local words = {}

	for n = 1, 500 do
		words[n] = string.format("w%d", scramble(n))
	end
	table.sort(words, function(a, b) return a > b end)
end

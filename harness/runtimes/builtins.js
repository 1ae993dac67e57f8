// SPDX-License-Identifier: GPL-2.0
// JavaScript calls V8's builtins, which are in node's text, and they call JavaScript again.
'use strict';

const numbers = Array.from({ length: 500 }, (_, n) => n * 7919 % 1009);

function compare(a, b) {
	let x = a;

	for (let i = 0; i < 50; i++)
		x = (x * 31 + b) & 0xffff;
	return x < 0 ? 0 : a - b;
}

function inner() {
	return JSON.parse(JSON.stringify(numbers)).sort(compare).length;
}

function outer(rounds) {
	while (rounds--)
		inner();
}

outer(50);
require('fs').writeFileSync('ready', '');
for (;;)
	outer(50);

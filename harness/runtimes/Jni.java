// SPDX-License-Identifier: GPL-2.0

import java.io.File;
import java.io.IOException;

/** Java calls C through JNI, and C calls back into Java. */
public class Jni {
	static long sink;

	static native long enter(long x, int rounds);

	static long leaf(long x, int rounds) {
		while (rounds-- > 0)
			x = x * 6364136223846793005L + 1;
		return x;
	}

	static long callback(long x, int rounds) {
		return leaf(x, rounds) + 1;
	}

	static long outer(long x, int rounds) {
		return enter(x, rounds) + 1;
	}

	public static void main(String[] arguments) throws IOException {
		System.load(arguments[0]);
		// Only compiled methods have names in the perf map.
		for (int i = 0; i < 20000; i++)
			sink = outer(sink, 1);
		new File("ready").createNewFile();
		for (;;)
			sink = outer(sink, 100000);
	}
}

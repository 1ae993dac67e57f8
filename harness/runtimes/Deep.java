// SPDX-License-Identifier: GPL-2.0
// Deep ROUNDS: a fixed amount of work below about 30 frames, most of which are compiled ones.
import java.util.function.LongUnaryOperator;

public class Deep {
	static long spin(long sum) {
		for (int n = 0; n < 5000; n++)
			sum = sum * 33 + (sum >> 7) + n;
		return sum;
	}

	// Four receivers at one call keep the compiler from inlining them.
	static long call(LongUnaryOperator next, long sum) {
		return next.applyAsLong(sum);
	}

	public static void main(String[] args) {
		LongUnaryOperator chain = Deep::spin;
		long sum = 0;

		for (int depth = 0; depth < 21; depth++) {
			LongUnaryOperator next = chain;

			chain = switch (depth % 4) {
			case 0 -> value -> call(next, value + 1) ^ 3;
			case 1 -> value -> call(next, value - 2) * 5;
			case 2 -> value -> call(next, value * 3) + 7;
			default -> value -> call(next, value ^ 4) - 9;
			};
		}
		for (int round = 0; round < Integer.parseInt(args[0]); round++)
			sum = chain.applyAsLong(sum);
		System.out.println(sum);
	}
}

// SPDX-License-Identifier: GPL-2.0
// An HTTP service on the loopback interface, and the clients that keep it busy.
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

public class Service {
	static void answer(HttpExchange exchange) throws IOException {
		int first = Integer.parseInt(exchange.getRequestURI().getQuery());
		byte[] body = IntStream.range(first, first + 100).mapToObj(n -> String.format("%x", n * 7919))
			.sorted().collect(Collectors.joining(",")).replaceAll("[a-c]+", "-").getBytes();

		exchange.sendResponseHeaders(200, body.length);
		exchange.getResponseBody().write(body);
		exchange.close();
	}

	static Void ask(int port) throws IOException {
		for (int n = 0;; n++) {
			try (var in = URI.create("http://127.0.0.1:" + port + "/?" + n).toURL().openStream()) {
				in.readAllBytes();
			}
		}
	}

	public static void main(String[] args) throws Exception {
		var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
		var threads = Executors.newCachedThreadPool();

		server.createContext("/", Service::answer);
		server.setExecutor(threads);
		server.start();
		for (int i = 0; i < 8; i++)
			threads.submit(() -> ask(server.getAddress().getPort()));
	}
}

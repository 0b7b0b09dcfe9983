import java.util.List;
import org.apache.ignite.Ignition;
import org.apache.ignite.cache.query.annotations.QuerySqlField;
import org.apache.ignite.cluster.ClusterState;
import org.apache.ignite.configuration.*;
import org.apache.ignite.spi.communication.tcp.TcpCommunicationSpi;
import org.apache.ignite.spi.discovery.tcp.TcpDiscoverySpi;
import org.apache.ignite.spi.discovery.tcp.ipfinder.vm.TcpDiscoveryVmIpFinder;
import org.apache.ignite.ssl.SslContextFactory;

/**
 * One Ignite node on loopback, which runs until its standard input closes. Its SQL engine is the
 * one on the class path.
 *
 * <p>The arguments are the ports for clients, discovery and communication, and the megabytes for
 * data. With a key store and its password after those, it asks for TLS, a client certificate and a
 * user's password.
 */
public class Node {
    static final String HOST = "127.0.0.1";

    /** A table as a Java program declares one. */
    public static class Person {
        @QuerySqlField String firstName = "Ada";
        @QuerySqlField(name = "born") java.sql.Timestamp birthTime = new java.sql.Timestamp(1000);
    }

    public static void main(String[] args) throws Exception {
        int discovery = Integer.parseInt(args[1]);
        boolean secure = args.length > 4;
        // The default finder would send multicast packets.
        var finder = new TcpDiscoveryVmIpFinder().setAddresses(List.of(HOST + ":" + discovery));
        var clients = new ClientConnectorConfiguration()
            .setHost(HOST).setPort(Integer.parseInt(args[0])).setPortRange(0);
        var region = new DataRegionConfiguration()
            .setInitialSize(32L << 20).setMaxSize(Long.parseLong(args[3]) << 20)
            .setPersistenceEnabled(secure); // Ignite keeps users only on a disk.
        var config = new IgniteConfiguration()
            .setLocalHost(HOST)
            .setWorkDirectory(System.getProperty("user.dir"))
            .setDiscoverySpi(new TcpDiscoverySpi()
                .setLocalAddress(HOST).setLocalPort(discovery).setLocalPortRange(0)
                .setIpFinder(finder))
            .setCommunicationSpi(new TcpCommunicationSpi()
                .setLocalAddress(HOST).setLocalPort(Integer.parseInt(args[2])).setLocalPortRange(0))
            .setConnectorConfiguration(null)
            .setClientConnectorConfiguration(clients)
            .setMetricsLogFrequency(0)
            .setAuthenticationEnabled(secure)
            .setDataStorageConfiguration(new DataStorageConfiguration()
                .setDefaultDataRegionConfiguration(region).setWalMode(WALMode.NONE));
        if (secure) {
            var tls = new SslContextFactory();
            tls.setKeyStoreFilePath(args[4]);
            tls.setKeyStorePassword(args[5].toCharArray());
            tls.setTrustStoreFilePath(args[4]);
            tls.setTrustStorePassword(args[5].toCharArray());
            clients.setSslEnabled(true).setSslClientAuth(true)
                .setUseIgniteSslContextFactory(false).setSslContextFactory(tls);
        }
        var ignite = Ignition.start(config);
        ignite.cluster().state(ClusterState.ACTIVE);
        if (!secure) {
            var people = new CacheConfiguration<Long, Person>("people");
            ignite.createCache(people.setIndexedTypes(Long.class, Person.class))
                .put(1L, new Person());
        }
        System.out.println("The node is ready.");
        System.in.read();
        Runtime.getRuntime().halt(0);
    }
}

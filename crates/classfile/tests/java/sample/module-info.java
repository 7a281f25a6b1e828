module demo.app {
    requires transitive java.logging;
    requires static java.sql;
    exports demo to java.logging;
    opens demo;
    uses java.lang.Runnable;
    provides java.lang.Cloneable with demo.Sample;
}

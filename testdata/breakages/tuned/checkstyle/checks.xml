<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" "configuration_1_3.dtd">
<module name="Checker"><module name="TreeWalker"><module name="EmptyBlock"/><module name="UnusedImports"/></module></module>

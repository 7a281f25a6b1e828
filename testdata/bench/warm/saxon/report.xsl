<xsl:stylesheet version="3.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" expand-text="yes">
  <xsl:output method="html"/>
  <xsl:key name="sales" match="line" use="."/>
  <xsl:template match="orders">
    <html>
      <xsl:for-each-group select="order" group-by="customer/@city">
        <xsl:sort select="current-grouping-key()"/>
        <h2>{upper-case(current-grouping-key())}</h2>
        <xsl:apply-templates select="current-group()">
          <xsl:sort select="customer"/>
        </xsl:apply-templates>
      </xsl:for-each-group>
    </html>
  </xsl:template>
  <xsl:template match="order[@status = 'RETURNED']"><del>{@id}</del></xsl:template>
  <xsl:template match="order">
    <p id="o{@id}">{customer}: {format-number(sum(line ! (@count * @cents)) div 100, '#,##0.00')}</p>
    <p>{string-join(distinct-values(tokenize(note)[matches(., '^[a-m].*n$')]), ', ')}</p>
    <ul><xsl:apply-templates select="line[@cents > 5000]"/></ul>
  </xsl:template>
  <xsl:template match="line"><li>{.}, sold {count(key('sales', .))} times</li></xsl:template>
</xsl:stylesheet>

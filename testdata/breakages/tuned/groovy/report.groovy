def order = new groovy.json.JsonSlurper().parseText('{"item": "bolt", "count": 3}')
def xml = new groovy.xml.XmlSlurper().parseText('<price>4</price>')
println new groovy.text.SimpleTemplateEngine().createTemplate('$item: $total').make(item: order.item, total: order.count * xml.toInteger())
println new groovy.yaml.YamlSlurper().parseText('stock: 7').stock

Request = Struct.new(:user, :verb, :path, :status, :bytes) do
  def ok? = status == 200
  def section = path.split('/')[1].to_sym
end

class Report
  LINE = %r{\A(\w+) (GET|POST) (/\S+) (\d+) (\d+)}

  def parse(line)
    user, verb, path, status, bytes = LINE.match(line).captures
    Request.new(user, verb.downcase.to_sym, path, status.to_i, bytes.to_i)
  end

  def summarize(log)
    served, missing = log.each_line.map { |line| parse(line) }.partition(&:ok?)
    traffic = served.each_with_object(Hash.new(0)) { |request, sums| sums[request.section] += request.bytes }
    rows = served.group_by(&:user).map do |user, requests|
      sizes = requests.map(&:bytes).sort
      posts = requests.count { |request| request.verb == :post }
      format('%-10s %6d %8.1f %s', user.capitalize, sizes[sizes.size / 2], sizes.sum.fdiv(sizes.size), '*' * posts)
    end
    top = traffic.max_by(3) { |_, bytes| bytes }.map { |section, bytes| "#{section}=#{bytes}" }
    "#{missing.map(&:path).uniq.size} missing, #{top.join(' ')}, #{rows.sort.join("\n").sum}"
  end
end

Report.new

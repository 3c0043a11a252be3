<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Http;
use Flashgate\Outage;

final class AdminListener implements Http
{
    private const TIMEOUT_SECONDS = 5;
    private const MAX_REPLY_BYTES = 8 << 20;

    public function __construct(private readonly Settings $settings)
    {
    }

    public function send(string $method, string $path, ?string $json): array
    {
        if ($this->settings->address === '') {
            throw new Outage(__('The connection code has not been entered yet.', 'flashgate'));
        }
        $reply = wp_remote_request($this->settings->address . $path, [
            'method' => $method,
            'headers' => ['Authorization' => "Bearer {$this->settings->token}", 'Content-Type' => 'application/json'],
            'body' => $json,
            'timeout' => self::TIMEOUT_SECONDS,
            'limit_response_size' => self::MAX_REPLY_BYTES,
            'redirection' => 0, // the token goes to this address alone
        ]);
        if (is_wp_error($reply)) {
            throw new Outage($reply->get_error_message());
        }
        return [(int) wp_remote_retrieve_response_code($reply), wp_remote_retrieve_body($reply)];
    }
}
